"""Comparing two versions of a test file: what does the new one do to the old tests?"""
