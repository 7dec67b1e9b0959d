"""Measuring a model on a data set whose references it never sees."""
