//! The HTTP client that actions, models and the server share.
//!
//! Its rules are part of Belay's guarantees: it follows no redirect, repeats no request, and reads no body past a
//! limit. It knows nothing of runs, and never judges whether a call happened.

mod body;
mod client;
mod headers;
mod settings;

pub use body::{BodyError, Event, Events, MAX_RESULT, read_at_most, read_body};
pub use client::{ClientError, Clients, crypto, describe, is_loopback, join};
pub use headers::{BadHeader, retry_after, sensitive_header};
pub use settings::{Address, BadAddress, BadEnvName, EnvName, Unset};
