"""How each step is spread over workers. The steps themselves are plain functions elsewhere."""
