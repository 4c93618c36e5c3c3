"""Findings, kernels and flags as text, Markdown, JSON and SARIF."""
