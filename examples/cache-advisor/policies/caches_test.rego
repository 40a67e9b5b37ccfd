package caches_test

import data.belay.call

choosing(service, cache) := {"action": {"name": "choose"}, "inputs": {"service": service}, "args": {"cache": cache}}

test_a_volatile_cache_is_refused_for_orders if count(call.deny) == 1 with input as choosing("orders", "memcached")

test_other_services_may_use_it if count(call.deny) == 0 with input as choosing("search", "memcached")
