def tried(kind, index=None):
    """A view that has drawn one of its suggestions to the end, or else its opening state."""
    view = kind()
    view.set_state(view.state if index is None else view.suggested_state(index))
    assert view.live.error == ""
    return view
