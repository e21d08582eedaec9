"""Chat models: the methods `llm` and `api`."""
