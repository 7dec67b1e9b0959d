"""The obligations that are met by running a patch."""
