"""The method `steered`: planning, constrained rewriting and reranking."""
