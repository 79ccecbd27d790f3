"""Corpora, networks, training and evaluation for dalsegno."""
