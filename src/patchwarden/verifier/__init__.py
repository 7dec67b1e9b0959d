"""The one way to accept a patch. Start at verifier.py, then goals.py."""
