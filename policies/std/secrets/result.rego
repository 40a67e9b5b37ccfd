package belay.result.std.secrets

import data.belay.call.std.secrets

deny contains {"rule": "secret_in_result", "message": "The result holds what looks like a secret"} if {
	secrets.holds_one(input.result)
}
