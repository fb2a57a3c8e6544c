// Package db holds the tutorial's queries. The other examples in this module have other databases.
//
//cache:on none
package db
