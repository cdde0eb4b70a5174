"""What happens before the statistics: reading SQL, describing segments, and training again."""
