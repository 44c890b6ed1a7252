//go:build !linux

package vacancy

func neighbourLimit() int { return stockNeighbourLimit }
