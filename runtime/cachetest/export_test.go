package cachetest

const MaxRounds = maxRounds
