"""`python -m catlib_dashboard` is the `catlib` command."""

from .cli import main

raise SystemExit(main())
