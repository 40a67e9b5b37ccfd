//! Opens a project, gives its agent two Rust functions as actions, runs it, and approves what it asks.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::sync::{Arc, Mutex};

use belay::{Answer, Project, Request, Status, Store, WaitKind};
use serde_json::json;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let project = Project::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("restock.agent"))?;
    for diagnostic in project.check()?.diagnostics {
        eprintln!("{diagnostic}");
    }
    let agent = project.agent(None)?;

    let orders = Arc::new(Mutex::new(BTreeMap::new()));
    let runtime = project
        .runtime(Store::in_memory()?)?
        .with_action("count_stock", |call| async move {
            if call.args["product"] == "rope" { Ok(json!(20)) } else { Err("no such product".into()) }
        })
        .with_action("order", move |call| {
            let orders = orders.clone();
            async move {
                // The key is the same on every attempt, which is what makes this write idempotent.
                let mut orders = orders.lock().map_err(|error| error.to_string())?;
                let next = format!("PO-{}", orders.len() + 1);
                Ok(json!({ "id": orders.entry(call.idempotency_key).or_insert(next) }))
            }
        });

    let mut report = runtime.run(&agent, Request::new().input("product", "rope").input("target", json!(100))).await?;
    if let Some(waiting) = report.waiting.as_ref().filter(|waiting| waiting.kind == WaitKind::Approval) {
        println!("approving {}: {}", waiting.args, waiting.prompt);
        // The approval names what it is for, so it cannot land on another call.
        let approval = Answer::To(waiting.id.clone(), Box::new(Answer::Approve));
        report = runtime.resume(&report.run, [approval]).await?;
    }
    match report.status {
        Status::Finished => println!("finished with {}", report.output),
        _ => return Err(report.reason.unwrap_or_else(|| "the run did not finish".into()).into()),
    }
    Ok(())
}
