"""The subcommands of `catlib`, one a file."""
