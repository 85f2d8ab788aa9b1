"""Reading and checking the user's files, and the grid that they are brought onto."""
