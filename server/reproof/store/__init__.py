"""The state folder: the disposable cache, and durable records."""
