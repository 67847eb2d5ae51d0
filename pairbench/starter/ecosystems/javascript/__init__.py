"""Recognizes a JavaScript or TypeScript project. `suite.guess` is the way in."""
