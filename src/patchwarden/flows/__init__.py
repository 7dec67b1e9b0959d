"""Each flow orders the stages."""
