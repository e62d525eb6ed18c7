# From the checkout: micromamba create -f environment.yml (or conda env create), then
# `micromamba run -n catlib catlib serve`.
name: catlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - anywidget>=0.9
  - array-api-compat>=1.9
  - arviz>=0.22,<1
  - bokeh>=3.9,<3.10
  - charset-normalizer>=3.3
  - cloudpickle>=3
  - contourpy>=1.2
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jinja2>=3.1
  - joblib>=1.5
  - jupyter_server>=2.13
  - jupyterlab>=4.2
  - latex2mathml>=3.77
  - lazy-loader>=0.4
  - matplotlib-base>=3.10
  - numba>=0.60
  - numpy>=2.0.1
  - openpyxl>=3.1
  - pandas>=2.2
  - pillow>=11.3
  - pip
  - platformdirs>=3
  - pooch>=1.8
  - psutil>=5.7
  - pyro-ppl>=1.9
  - pytorch-cpu>=2.4
  - rdata>=0.11
  - requests>=2.31
  - scikit-learn>=1.6
  - scipy>=1.13
  - segno>=1.6
  - threadpoolctl>=3.1
  - voila>=0.5.11,<0.6
  - pip:
      - .[pictures]
