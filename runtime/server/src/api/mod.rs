//! The routes. The OpenAPI document is made from the same list as the router.

mod approvals;
mod chat;
mod decide;
mod direct;
mod events;
mod history;
mod inbox;
mod ledgers;
mod overview;
mod replies;
mod revisions;
mod runs;
mod sessions;
mod status;
mod tail;
mod values;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::{Extension, Json, Router};
use belay_runtime::Report;
pub use direct::Direct;
use serde_json::json;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::auth::{Caller, guard};
use crate::problem::Problem;
use crate::service::Service;

pub(crate) type Served = Arc<Service>;
type Called = Extension<Arc<Caller>>;

/// Probes carry no credential.
fn open() -> OpenApiRouter<Served> {
    OpenApiRouter::new().routes(routes!(status::healthz)).routes(routes!(status::readyz))
}

fn operations() -> OpenApiRouter<Served> {
    OpenApiRouter::new()
        .routes(routes!(status::policy))
        .routes(routes!(status::metrics))
        .routes(routes!(revisions::list))
        .routes(routes!(revisions::pin, revisions::unpin))
        .routes(routes!(revisions::rollback))
}

pub(crate) fn router(service: &Served) -> Router {
    let guarded = operations()
        .routes(routes!(runs::start, runs::list))
        .routes(routes!(runs::read))
        .routes(routes!(events::events))
        .routes(routes!(history::state))
        .routes(routes!(history::prompt))
        .routes(routes!(overview::overview))
        .routes(routes!(status::caller))
        .routes(routes!(replies::message))
        .routes(routes!(replies::answer))
        .routes(routes!(replies::preview))
        .routes(routes!(replies::cancel))
        .routes(routes!(inbox::list))
        .routes(routes!(inbox::read))
        .routes(routes!(inbox::renew))
        .routes(routes!(ledgers::list))
        .routes(routes!(approvals::list))
        .routes(routes!(approvals::answer))
        .routes(routes!(decide::decide))
        .routes(routes!(chat::ag_ui))
        .routes(routes!(sessions::call))
        .routes(routes!(sessions::result))
        .routes(routes!(sessions::message))
        .routes(routes!(status::agents));
    let guarded = guarded.route_layer(axum::middleware::from_fn(crate::problem::tell_an_admin_more));
    let (router, described) =
        guarded.route_layer(from_fn_with_state(service.clone(), guard::sign_in)).merge(open()).split_for_parts();
    let document = Json(document(json!(described)));
    let router =
        router.route("/openapi.json", axum::routing::get(|| async { document })).merge(crate::console::router());
    finish(router, service)
}

/// Other routes, behind the guard and beside those for operators.
pub(crate) fn beside(router: Router<Served>, service: &Served) -> Router {
    finish(
        router.merge(operations()).route_layer(from_fn_with_state(service.clone(), guard::sign_in)).merge(open()),
        service,
    )
}

fn finish(router: Router<Served>, service: &Served) -> Router {
    router
        .fallback(|| async { Problem::new(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them") })
        .method_not_allowed_fallback(|| async {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this route has no such method")
        })
        .layer(guard::cors(service))
        .layer(from_fn_with_state(service.clone(), guard::refuse_foreigners))
        .with_state(service.clone())
}

/// Adds what is the same for every route, and the schemas of the runtime's own types.
fn document(mut document: serde_json::Value) -> serde_json::Value {
    let mut settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
    settings.definitions_path = "/components/schemas".into();
    let mut generator = settings.into_generator();
    generator.subschema_for::<Report>();
    generator.subschema_for::<runs::Runs>();
    generator.subschema_for::<approvals::Approvals>();
    generator.subschema_for::<status::Policy>();
    generator.subschema_for::<belay_engine::Picture>();
    generator.subschema_for::<overview::Overview>();
    generator.subschema_for::<inbox::Inbox>();
    generator.subschema_for::<inbox::Request>();
    generator.subschema_for::<belay_engine::Preview>();
    for (name, schema) in generator.take_definitions(true) {
        document["components"]["schemas"][name] = schema;
    }
    document["components"]["schemas"]["Problem"] = json!(<Problem as utoipa::PartialSchema>::schema());
    document["components"]["securitySchemes"] = json!({ "bearer": { "type": "http", "scheme": "bearer" } });
    document["security"] = json!([{ "bearer": [] }]);
    document["info"] = json!({ "title": "Belay", "version": env!("CARGO_PKG_VERSION") });
    let problem = json!({ "description": "What is wrong", "content": { "application/problem+json": { "schema": { "$ref": "#/components/schemas/Problem" } } } });
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in paths.filter_map(serde_json::Value::as_object_mut).flat_map(|methods| methods.values_mut()) {
        operation["responses"]["default"] = problem.clone();
        operation.as_object_mut().map(|fields| fields.remove("tags"));
    }
    document
}
