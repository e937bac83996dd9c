"""Accuracy on folders of real images: python -m benchmarks.accuracy --help"""
