//go:build !linux

package addresscheck

func neighbourLimit() int { return stockNeighbourLimit }
