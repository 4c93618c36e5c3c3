"""Joins the text, the build trees and the binaries into one snapshot."""
