//! Annotate a function, get a Model Context Protocol server.
