"""Fitted models as plain arrays, and the code that scores cells with them."""
