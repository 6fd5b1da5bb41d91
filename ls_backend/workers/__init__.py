"""The processes that run jobs: children of the server, or RQ workers."""
