//cache:on none

package fleettest
