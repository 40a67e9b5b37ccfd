//! What each operation and each test does with an unknown value. This is the rule "absent is not permission".

use regorus::Value;

use super::unknown::{Form, Gap, Missing, Need, Unknown};
use super::{Evaluated, Session};
use crate::builtins::Builtin;
use crate::rewrite::form::{Call, Operand};
use crate::value::{is_true, is_undefined, length};

impl Session {
    /// What a test lacks, or `None` if it fails.
    pub(super) fn holds(&self, value: &Value) -> Option<Vec<Gap>> {
        match self.unknown(value) {
            None => is_true(value).then(Vec::new),
            Some(unknown) if matches!(unknown.form, Form::Fact { may_be_false: false }) => None,
            Some(unknown) if matches!(unknown.form, Form::Partial { .. }) => Some(Vec::new()),
            Some(unknown) => unknown.needed(),
        }
    }

    pub(super) fn is_present(&self, value: &Value) -> Option<Vec<Gap>> {
        match self.unknown(value) {
            Some(unknown) if matches!(unknown.form, Form::Fact { .. }) => None,
            Some(_) => self.holds(value),
            None => Some(Vec::new()),
        }
    }

    /// `not value`, whose operands are among these variables.
    pub(super) fn fails(&self, value: &Value, operands: &[Operand], variables: &[Value]) -> Option<Vec<Gap>> {
        let unknown = self.unknown(value);
        if unknown.is_none() && is_true(value) {
            return None;
        }
        let mut gaps = match unknown.as_deref() {
            Some(Unknown { form: Form::Partial { .. }, .. }) => return None,
            Some(Unknown { form: Form::Fact { .. }, .. }) | None => Vec::new(),
            Some(unknown) => unknown.needed().unwrap_or_default(),
        };
        for Operand { var, is_limit } in operands {
            let Some(operand) = self.unknown(&variables[*var]) else { continue };
            // A collection that is only partly known is not absent, and the value has all that matters of it.
            let is_accounted_for = matches!(operand.form, Form::Partial { .. })
                || operand.gaps.iter().all(|gap| gaps.iter().any(|known| known.name == gap.name));
            if !is_accounted_for {
                gaps.extend(operand.needing(if *is_limit { Need::AsLimit } else { Need::Always }).needed()?);
            }
        }
        Some(gaps)
    }

    /// An assignment is a condition if it looks something up, or if the rule has no other.
    pub(super) fn assigned(&self, value: &Value, has_conditions: bool) -> Value {
        let Some(unknown) = self.unknown(value) else { return value.clone() };
        let looks_up = unknown.gaps.iter().any(|gap| gap.missing != Missing::Value);
        if matches!(unknown.form, Form::Draft(_)) || (has_conditions && !looks_up) {
            return value.clone();
        }
        self.carry(Unknown { is_condition: true, ..Unknown::clone(&unknown) })
    }

    /// The result of a call that gave nothing.
    pub(super) fn undefined(&self, call: &Call) -> Value {
        let gap = Gap { name: call.at.clone(), fact: None, need: Need::Never, missing: Missing::Rule };
        self.carry(Unknown::computed(vec![gap]))
    }

    /// Whether a rule's value is in question though it has a `default` or an `else`. Those stand in for a fact that is
    /// not known, as in `object.get`, but not for the answer to a question about it.
    pub(super) fn outweighs_a_default(&self, value: &Value) -> bool {
        self.unknown(value)
            .is_some_and(|unknown| !matches!(unknown.form, Form::Fact { .. }) && unknown.needed().is_some())
    }

    /// The result of a function or a nested body, which OPA would not have evaluated without these.
    pub(super) fn resting_on(&self, result: Value, given: &[Value]) -> Value {
        if !self.any_unknown(given) || is_undefined(&result) {
            return result;
        }
        let mut given = self.joined(given);
        let Some(unknown) = self.unknown(&result) else {
            let is_ruled_out = given.needed().is_some() && (!is_true(&result) || length(&result) == Some(0));
            return if is_ruled_out { result } else { self.carry(given) };
        };
        given.gaps.retain(|gap| gap.need != Need::Always && unknown.gaps.iter().all(|own| own.name != gap.name));
        if given.gaps.is_empty() { result } else { self.carry(Unknown::joined([&given, &*unknown])) }
    }

    pub(super) fn apply_to_unknowns(
        &self,
        builtin: &'static Builtin,
        operands: &[Value],
        from_action: &[bool],
    ) -> Evaluated {
        let unknowns: Vec<_> = operands.iter().map(|operand| self.unknown(operand)).collect();
        let forms: Vec<_> = unknowns.iter().map(|unknown| Some(&unknown.as_ref()?.form)).collect();
        let asks_for_presence = builtin.name == "neq" && operands.contains(&Value::Null);
        match (builtin.name, forms.as_slice()) {
            // `fact != null` and `is_string(fact)` ask whether it is known.
            (name, [Some(Form::Fact { .. })]) if name.starts_with("is_") => return Ok(Value::Undefined),
            (_, [Some(Form::Fact { .. }), _] | [_, Some(Form::Fact { .. })]) if asks_for_presence => {
                return Ok(Value::Undefined);
            }
            _ if asks_for_presence => {}
            ("internal.member_2", [None, Some(Form::Partial { certain, doubtful })]) => {
                let is_certain = builtin.call(&[operands[0].clone(), certain.clone()], &self.budget)?;
                let gaps = self.gaps_of_rows(doubtful, &operands[0], <[Value]>::last);
                return Ok(if is_true(&is_certain) || gaps.is_empty() { is_certain } else { self.undecided(gaps) });
            }
            (_, [None, Some(Form::Draft(_))]) if builtin.formats() => return self.format(builtin, operands),
            (name, [_, _]) if builtin.orders() || name == "neq" => {
                let mut sides = Vec::new();
                for (unknown, is_against_arguments) in unknowns.iter().zip(from_action.iter().rev()) {
                    let least =
                        if builtin.orders() && *is_against_arguments { Need::AgainstArguments } else { Need::AsLimit };
                    sides.extend(unknown.as_ref().map(|unknown| unknown.needing(least)));
                }
                return Ok(self.carry(Unknown::joined(&sides)));
            }
            _ => {}
        }
        Ok(self.computed_from(operands))
    }

    pub(super) fn draft(&self, collection: Value, items: &[Value]) -> Value {
        self.carry(Unknown { form: Form::Draft(collection), ..self.joined(items) })
    }
}
