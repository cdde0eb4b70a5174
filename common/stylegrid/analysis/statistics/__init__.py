"""From stored counts to findings, with their uncertainty."""
