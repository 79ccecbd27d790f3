"""Luo and Reiss's CNN-BiLSTM as published: features, training, scores, and a fast GPU runner."""
