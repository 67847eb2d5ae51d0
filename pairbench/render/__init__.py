"""One module for each output. Renderers decide nothing."""
