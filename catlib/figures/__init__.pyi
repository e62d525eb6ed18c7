from .chains import plot_chains as plot_chains
from .chains import plot_study as plot_study
from .comparison import plot_comparison as plot_comparison
from .fit import plot_fit as plot_fit
from .learner import plot_learner as plot_learner
from .picture import Picture as Picture
from .strategies import plot_strategies as plot_strategies
from .strategies import save_everyone as save_everyone
