//! Registers state, orders and scenario fields whose types are described at run time.

use std::sync::Arc;

use serde::de::DeserializeSeed;

use super::{Dynamic, SmolStr, TableId, ValueType};
use crate::game::{FieldType, OrderType};
use crate::schema::TypeInfo;
use crate::setup::{Scope, Setup};
use crate::{Commands, Context, GameBuilder, Issued, OrderError, State};

impl GameBuilder {
    /// A component that holds [`Dynamic`] values of a type.
    pub fn declare_dynamic(&mut self, name: &str, value_type: &Arc<ValueType>) -> TableId {
        let table = self.declare_component::<Dynamic>(name, Dynamic::VERSION);
        self.describe(table, value_type)
    }

    /// A resource that holds a [`Dynamic`] value, which is this one in a new world.
    pub fn declare_dynamic_resource(&mut self, name: &str, initial: Dynamic) -> TableId {
        let value_type = initial.value_type().clone();
        let table = self.declare_resource(name, Dynamic::VERSION, move || initial.clone());
        self.describe(table, &value_type)
    }

    /// An event that holds [`Dynamic`] values of a type.
    pub fn declare_dynamic_event(&mut self, name: &str, value_type: &Arc<ValueType>) -> TableId {
        let table = self.declare_event::<Dynamic>(name, Dynamic::VERSION);
        self.describe(table, value_type)
    }

    fn describe(&mut self, table: TableId, value_type: &Arc<ValueType>) -> TableId {
        self.registry.tables[table.index()].info = TypeInfo::described(value_type);
        table
    }

    /// An order whose fields are of a type. The closures get their bytes, and do what
    /// [`Order::check`](crate::Order::check) and [`Order::apply`](crate::Order::apply) do.
    pub fn declare_dynamic_order(
        self,
        name: &str,
        value_type: &Arc<ValueType>,
        check: impl Fn(&[u8], &Setup) -> Result<(), String> + Send + Sync + 'static,
        apply: impl Fn(&[u8], Issued<'_>, &Context<'_>, &mut Commands<'_>) -> Result<(), OrderError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let [to_parse, to_read] = [value_type.clone(), value_type.clone()];
        let read = Arc::new(move |fields: &[u8], setup: Option<&Setup>| {
            let order = Dynamic::new(&to_read, fields)?;
            match setup.map(|setup| check(order.bytes(), setup)) {
                Some(Err(reason)) => Err(OrderError::Refused(reason.into())),
                _ => Ok(order),
            }
        });
        let [to_check, to_describe, to_rewrite] = [read.clone(), read.clone(), read.clone()];
        self.add_order(OrderType {
            gives_way: false,
            rust_type: None,
            name: SmolStr::new(name),
            info: TypeInfo::described(value_type),
            field_names: match &**value_type {
                ValueType::Record(record) => record.field_names().map(SmolStr::new).collect(),
                _ => Vec::new(),
            },
            parse: Box::new(move |from| to_parse.deserialize(from)),
            check: Box::new(move |fields, setup| to_check(fields, setup).map(drop)),
            describe: Box::new(move |fields| Ok(to_describe(fields, None)?.to_value())),
            apply: Box::new(move |fields, issued, context, commands| {
                let order = read(fields, Some(context.setup()))?;
                apply(order.bytes(), issued, context, commands)
            }),
            rewrite: Box::new(move |fields, map| {
                let mut order = to_rewrite(fields, None)?;
                order.rewrite(map);
                Ok(order.bytes().to_vec())
            }),
        })
    }

    /// A value of a type that scenarios can give. `check` gets its bytes, and so does
    /// [`Fields::bytes`](crate::setup::Fields::bytes).
    pub fn declare_dynamic_field(
        mut self,
        scope: Scope,
        name: &str,
        value_type: &Arc<ValueType>,
        check: impl Fn(&[u8], &Setup) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        let name = SmolStr::new(name);
        let [to_parse, to_check, to_describe] = std::array::from_fn(|_| value_type.clone());
        self.registry.fields.push(FieldType {
            id: None,
            name: name.clone(),
            scope,
            info: TypeInfo::described(value_type),
            parse: Box::new(move |from| to_parse.deserialize(from)),
            check: Box::new(move |bytes, setup| {
                let value = Dynamic::new(&to_check, bytes).map_err(|it| format!("{name}: {it}"))?;
                check(value.bytes(), setup).map_err(|it| format!("{name}: {it}"))
            }),
            describe: Box::new(move |bytes| {
                Some(Dynamic::new(&to_describe, bytes).ok()?.to_value())
            }),
            resolve: |_, _| Box::new(()),
        });
        self
    }
}
