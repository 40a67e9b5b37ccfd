//! From a reply to a typed result, and from a result to facts.

use belay_ir::{Action, Evaluator, FactRef, Map, Provide, Type, Unknown, Value, Var, Via, text};
use serde_json::Value as Json;

use super::view::{View, why_unknown};
use crate::Reply;
use crate::log::{CallError, ErrorKind, Observed, Provided};
use crate::state::State;

/// How much of an error's body is kept.
const ERROR_EXCERPT: usize = 600;

pub(crate) enum Unusable {
    /// The action says that it failed, in these words of its own.
    Failed(CallError, String),
    /// The reply is not what the action declares.
    Malformed(CallError),
}

impl State {
    /// Applies `fails when`, the result type, then `provides`.
    pub(crate) fn observe(&self, action: &Action, args: &Map, reply: &Reply) -> Result<Observed, Unusable> {
        let result = self.typed_result(action, reply);
        let mut vars = vec![
            (Var::Raw, reply.raw.as_str().into()),
            (Var::Status, reply.status.into()),
            (Var::Stderr, reply.stderr.as_str().into()),
        ];
        vars.extend(result.iter().map(|result| (Var::Result, result.clone())));
        let view = self.view().with_args(args, &[]).with_vars(&vars);
        let malformed = |problem: String| Unusable::Malformed(CallError::new(ErrorKind::BadResult, problem));
        match (action.fails_when.as_ref().map_or(Ok(reply.failed), |condition| view.truth(&condition.expr)), result) {
            (Ok(false), Ok(_)) => self.conclude(action, view).map_err(malformed),
            (Ok(true), _) => Err(failure(action, reply)),
            (_, Err(_)) if reply.failed => Err(failure(action, reply)),
            (_, Err(problem)) => Err(malformed(format!(
                "the result of `{}` is not {}: {problem}",
                action.name,
                text::clip(&action.result.to_string(), 60)
            ))),
            (Err(unknown), _) => Err(malformed(format!(
                "`fails when` of `{}` is unknown: {}",
                action.name,
                why_unknown(&unknown, &Default::default())
            ))),
        }
    }

    /// For a result that is already a value: an answer, a computation, a sub-agent's output.
    pub(crate) fn observe_value(&self, action: &Action, args: &Map, value: &Value) -> Result<Observed, Unusable> {
        let malformed = |problem: String| Unusable::Malformed(CallError::new(ErrorKind::BadResult, problem));
        let result = action.result.conform(value).map_err(|mismatch| {
            malformed(format!("the result of `{}` does not fit its type: {mismatch}", action.name))
        })?;
        let reply = Reply { raw: result.to_text(), ..Reply::default() };
        let vars = [
            (Var::Raw, reply.raw.as_str().into()),
            (Var::Status, 0.into()),
            (Var::Stderr, "".into()),
            (Var::Result, result),
        ];
        let view = self.view().with_args(args, &[]).with_vars(&vars);
        match action.fails_when.as_ref().map_or(Ok(false), |condition| view.truth(&condition.expr)) {
            Ok(false) => self.conclude(action, view).map_err(malformed),
            _ => Err(failure(action, &reply)),
        }
    }

    /// For a write that happened but whose result is lost: what its arguments alone prove.
    pub(crate) fn observe_blindly(&self, action: &Action, args: &Map) -> Option<Observed> {
        self.conclude(action, self.view().with_args(args, &[])).ok()
    }

    /// The facts that do not depend on what the action will reply.
    pub(crate) fn foreseeable_facts(&self, action: &Action, view: View) -> Vec<Provided> {
        action.provides.iter().flat_map(|provide| self.provided(provide, view).unwrap_or_default()).collect()
    }

    fn typed_result(&self, action: &Action, reply: &Reply) -> Result<Value, String> {
        let check = |json: &Json| self.catalog.check_result(action, json);
        let from_text = || match (action.result.present(), serde_json::from_str::<Json>(&reply.raw)) {
            (Type::String(_), _) => check(&reply.raw.as_str().into()),
            _ if reply.raw.trim().is_empty() && (action.result.is_optional() || action.result == Type::Json) => {
                Ok(Value::Null)
            }
            (Type::Enum(_) | Type::Time | Type::Duration(_), parsed) => {
                check(&parsed.ok().filter(Json::is_string).unwrap_or_else(|| reply.raw.trim().into()))
            }
            (_, Ok(json)) => check(&json),
            (Type::Json, Err(_)) => check(&reply.raw.as_str().into()),
            (_, Err(error)) => Err(format!("it is not JSON: {error}")),
        };
        match reply.data.as_ref().and_then(|data| serde_json::from_str(data).ok()).as_ref().map(check) {
            Some(Err(problem)) if matches!(action.via, Via::Mcp { .. }) || action.result.present() == &Type::STRING => {
                from_text().or(Err(problem))
            }
            Some(checked) => checked,
            None => from_text(),
        }
    }

    fn conclude(&self, action: &Action, view: View) -> Result<Observed, String> {
        let mut observed =
            Observed { result: belay_ir::Scope::var(&view, Var::Result).unwrap_or_default(), ..Observed::default() };
        for provide in &action.provides {
            observed.facts.extend(
                self.provided(provide, view)
                    .map_err(|problem| format!("`{}` cannot provide `{}`: {problem}", action.name, provide.fact))?,
            );
        }
        // Where the key cannot be told, every key is stale: too much is read again, never too little.
        let stale = |(name, key): &(belay_ir::Name, Option<belay_ir::Expr>)| FactRef {
            name: name.clone(),
            key: key.as_ref().and_then(|key| view.evaluator().key(key).ok()),
        };
        observed.invalidates = action.invalidates.iter().map(stale).collect();
        observed.undo = action.undo.as_ref().and_then(|undo| {
            undo.args.iter().map(|(name, expr)| Some((name.clone(), view.eval(expr).0.ok()?))).collect()
        });
        Ok(observed)
    }

    fn provided(&self, provide: &Provide, view: View) -> Result<Vec<Provided>, String> {
        let mut evaluator = view.evaluator();
        evaluator.each(&provide.clauses, &mut |_, _| {});
        let by_clauses = evaluator.take_trace().read;
        let mut all = Ok(Vec::new());
        view.evaluator().each(&provide.clauses, &mut |evaluator, bound| {
            evaluator.take_trace();
            match (bound.and_then(|()| self.one_fact(provide, evaluator)), &mut all) {
                (Ok(Some((fact, value))), Ok(all)) => {
                    let read = by_clauses.union(&evaluator.take_trace().read).cloned().collect();
                    all.push(Provided { fact, value, verified: provide.verified, read });
                }
                // A fact that it needs is not usable, so this one stays missing.
                (Ok(_) | Err(Unknown::Missing), _) | (_, Err(_)) => {}
                (Err(unknown), _) => all = Err(why_unknown(&unknown, &Default::default())),
            }
        });
        all
    }

    /// `None` when the value is null and the fact cannot be: an absent optional field proves nothing.
    fn one_fact(&self, provide: &Provide, evaluator: &mut Evaluator) -> Result<Option<(FactRef, Value)>, Unknown> {
        let declared = self.agent().facts.get(&provide.fact).ok_or(Unknown::Missing)?;
        let fit = |ty: &Type, value: Value| ty.conform(&value).map_err(|mismatch| Unknown::Error(mismatch.to_string()));
        let key = match provide.key.as_ref().zip(declared.key.as_ref()) {
            Some((key, ty)) => Some(fit(ty, evaluator.value(key)?)?.to_text().into()),
            None => None,
        };
        match evaluator.value(&provide.value)? {
            Value::Null if !declared.ty.is_optional() => Ok(None),
            value => Ok(Some((FactRef { name: provide.fact.clone(), key }, fit(&declared.ty, value)?))),
        }
    }
}

fn failure(action: &Action, reply: &Reply) -> Unusable {
    let (kind, what) = match action.via {
        Via::Http { .. } if reply.failed => (ErrorKind::of_status(reply.status), format!("HTTP {}", reply.status)),
        Via::Command(_) if reply.failed => (ErrorKind::Failed, format!("exit status {}", reply.status)),
        _ => (ErrorKind::Failed, "the action reported an error".into()),
    };
    let words = [&reply.stderr, &reply.raw]
        .into_iter()
        .map(|text| text.trim())
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join("; ");
    Unusable::Failed(CallError::new(kind, what), text::clip(&words, ERROR_EXCERPT))
}
