"""One module for each kind of project that `init` recognizes. `starter.guesses` lists them."""
