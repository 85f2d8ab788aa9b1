"""Typed settings: the one source of defaults, validation, the JSON schema and the config reference."""
