"""Models of label noise, for trees and networks alike."""
