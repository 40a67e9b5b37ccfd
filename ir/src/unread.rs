//! Services drift from their own schemas. A result is not lost to an optional field that nothing reads.

use std::collections::HashSet;

use crate::{Agent, Expr, Map, Mismatch, Type, Value};

impl Agent {
    /// As [`Type::conform`], but an optional field that does not fit is dropped, as an undeclared one is, if no
    /// expression or policy of the agent names it.
    pub fn conform_result(&self, ty: &Type, result: &Value) -> Result<Value, Mismatch> {
        ty.conform(result).or_else(|_| ty.conform(&without_unread_misfits(ty, result, &self.words_read())))
    }

    fn words_read(&self) -> HashSet<&str> {
        let mut words = HashSet::new();
        for expr in self.exprs() {
            expr.walk(&mut |part| {
                if let Expr::Const(Value::String(word)) = part {
                    words.insert(&**word);
                }
            });
        }
        for file in &self.policy.files {
            words.extend(file.text.split(|c: char| !c.is_alphanumeric() && c != '_'));
            words.extend(file.text.split(['"', '`']));
        }
        words
    }
}

fn without_unread_misfits(ty: &Type, value: &Value, read: &HashSet<&str>) -> Value {
    match (ty.present(), value) {
        (Type::List(item), Value::List(items)) => {
            Value::List(items.iter().map(|each| without_unread_misfits(item, each, read)).collect())
        }
        (Type::Map(item), Value::Map(entries)) => {
            entries.iter().map(|(key, each)| (key.clone(), without_unread_misfits(item, each, read))).collect()
        }
        (Type::Record(fields), Value::Map(entries)) => {
            let mut kept = Map::new();
            for field in fields.iter() {
                let Some(entry) = entries.get(&field.name) else { continue };
                let entry = without_unread_misfits(&field.ty, entry, read);
                let is_needed = !field.ty.is_optional() || read.contains(&*field.name);
                if is_needed || field.ty.conform(&entry).is_ok() {
                    kept.insert(field.name.clone(), entry);
                }
            }
            kept.into()
        }
        _ => value.clone(),
    }
}
