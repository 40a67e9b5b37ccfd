//! `belay serve` and `belay mcp`, as processes on loopback.

mod api;
mod approvals;
mod attachments;
mod auth;
mod bundles;
mod chat;
mod console;
mod counts;
mod inbox;
mod load;
mod mcp;
mod previews;
mod privacy;
mod reload;
mod revisions;
mod rollout;
mod search;
pub(crate) mod served;
mod sessions;
mod settings;
mod telemetry;
mod webhooks;

use serde_json::{Value as Json, json};

use crate::project::Project;

const PAY: &str = r#"belay 1
agent pay {
  policy "policies"
  input amount: number
  input pause: number = 0
  fact receipt: string
  goal "Pay" { paid: known(receipt) }
  output { receipt: receipt }
  action send(amount: number = amount) -> string {
    effect irreversible
    via command ["sh", "-c", "touch started; sleep $1; cat >> paid; echo R", "--", "{pause}"]
    provides receipt = result
  }
}
"#;

/// It denies above `limit`, asks an approver above 50, and has the user confirm 7.
fn rules(limit: u32) -> String {
    format!(
        "package belay.call\n\ndeny contains {{\"rule\": \"limit\", \"message\": \"Over {limit}\"}} if input.args.amount > {limit}\n\n\
         ask contains \"large\" if input.args.amount > 50\n\nask contains {{\"rule\": \"sure\", \"of\": \"user\"}} if input.args.amount == 7\n"
    )
}

fn project() -> Project {
    let project = Project::new();
    project.write("pay.agent", PAY).write("policies/rules.rego", rules(100));
    project
}

fn payments(project: &Project) -> usize {
    std::fs::read_to_string(project.path("paid")).unwrap_or_default().lines().count()
}

fn paying(amount: u32) -> Json {
    json!({ "agent": "pay", "inputs": { "amount": amount } })
}

impl served::Served {
    fn decide(&self, amount: u32) -> Json {
        self.post(
            "/v1/decide",
            json!({ "agent": "pay", "action": "send", "args": { "amount": amount }, "inputs": { "amount": amount } }),
        )
        .is(200)
    }

    fn policy(&self) -> Json {
        self.get("/v1/policy").is(200)
    }

    /// Waits for a failure with these words, and shows that the rules are as they were.
    #[track_caller]
    fn keeps(&self, before: &Json, words: &str) {
        served::eventually(|| {
            Some(self.policy())
                .filter(|status| status["last_error"].as_str().is_some_and(|why| why.contains(words)))
                .ok_or_else(|| self.policy())
        });
        let decision = self.decide(101);
        assert_eq!((&decision["verdict"], &decision["revision"]), (&json!("deny"), &before["revision"]));
    }

    #[track_caller]
    fn comes_to(&self, amount: u32, verdict: &str) {
        served::eventually(|| {
            (self.decide(amount)["verdict"] == verdict && self.policy()["last_error"].is_null())
                .then_some(())
                .ok_or_else(|| self.policy())
        });
    }
}
