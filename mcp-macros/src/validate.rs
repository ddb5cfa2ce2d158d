//! The mistakes that can be seen without knowing types. The compiler finds the others, through the
//! runtime's `on_unimplemented` messages.

use crate::attr::{Kind, Value};
use crate::errors::Errors;
use crate::model::{Function, Parameter};
use crate::types;
use syn::{GenericParam, Safety, Signature, Type};

pub(crate) fn function(function: &Function, signature: &Signature, errors: &mut Errors) {
    shape(function, signature, errors);
    options(function, errors);
    for (index, each) in function.parameters.iter().enumerate() {
        parameter(each, errors);
        if each.name().is_some()
            && function.parameters[..index]
                .iter()
                .any(|earlier| earlier.name() == each.name())
        {
            errors.add(
                &each.pattern,
                "an earlier parameter has the same name for the client: rename one",
            );
        }
    }
    let is_filled = |name: &str| {
        function
            .parameters
            .iter()
            .any(|it| it.question().is_none() && it.name().as_deref() == Some(name))
    };
    for variable in function
        .variables
        .iter()
        .flatten()
        .filter(|variable| !is_filled(variable))
    {
        errors.add(
            &function.uri,
            format!(
                "the variable `{variable}` has no parameter: add one, such as `{variable}: &str`"
            ),
        );
    }
}

fn shape(function: &Function, signature: &Signature, errors: &mut Errors) {
    let attribute = function.kind.attribute();
    if let Some(receiver) = signature.receiver() {
        errors.add(receiver, format!("#[{attribute}] cannot go on a method: write a free function that takes `State<YourType>`"));
    }
    if let Some(generic) = signature
        .generics
        .params
        .iter()
        .find(|it| !matches!(it, GenericParam::Lifetime(_)))
    {
        errors.add(
            generic,
            format!(
                "#[{attribute}] cannot go on a generic function: its schema needs concrete types"
            ),
        );
    }
    if let Safety::Unsafe(keyword) = &signature.safety {
        errors.add(
            keyword,
            "a client cannot uphold an unsafe function's contract: wrap it in a safe one",
        );
    }
    let types = function
        .parameters
        .iter()
        .map(|parameter| &parameter.ty)
        .chain(&function.returns);
    for keyword in types.filter_map(|ty| types::find(ty, "impl")) {
        errors.add(
            keyword,
            "`impl Trait` has no schema: name a concrete type, and write `async fn` for a future",
        );
    }
}

fn options(function: &Function, errors: &mut Errors) {
    let (name, options) = (function.name(), &function.options);
    let is_portable = (1..=64).contains(&name.len())
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
    if function.kind != Kind::Resource && !is_portable {
        let rule = "hosts accept only names of 1 to 64 ASCII letters, digits, `_` and `-`";
        match options.text("name") {
            Some(name) => errors.add(name, rule),
            None => errors.add(&function.ident, format!("{rule}: add `name = \"…\"`")),
        }
    }
    if let Some(task) = options
        .text("task")
        .filter(|task| !["required", "optional"].contains(&&*task.value()))
    {
        errors.add(task, "write it as `task` or `task = \"required\"`");
    }
    if let Some(ui) = options
        .text("ui")
        .filter(|ui| !ui.value().starts_with("ui://"))
    {
        errors.add(ui, "an app's URI starts with ui://");
    }
    if let Some(list) = options
        .key("list")
        .filter(|_| function.variables.as_ref().is_some_and(Vec::is_empty))
    {
        errors.add(
            list,
            "`list` is for a URI with variables; a fixed one is listed already",
        );
    }
}

fn parameter(parameter: &Parameter, errors: &mut Errors) {
    let is_wildcard = matches!(parameter.pattern, syn::Pat::Wild(_));
    if parameter.name().is_none() && !(is_wildcard && parameter.question().is_some()) {
        errors.add(
            &parameter.pattern,
            "the client needs a name for this parameter: write `name: Type`",
        );
    }
    if matches!(types::ungrouped(&parameter.ty), Type::Reference(reference) if reference.mutability.is_some())
    {
        errors.add(
            &parameter.ty,
            "a parameter cannot be `&mut`: take it by value, or share a `State<Mutex<T>>`",
        );
    } else if types::find(&parameter.owned, "&").is_some()
        && types::find(&parameter.owned, "static").is_none()
    {
        errors.add(&parameter.ty, "only `&T` and `Option<&T>` can borrow: use owned types inside, such as `String` for `&str`");
    }
    if let Some(Value::Bounds(bounds)) = parameter.options.get("length")
        && let Some((equal, _)) = bounds
            .iter()
            .find(|(side, _)| side == "equal" && bounds.len() > 1)
    {
        errors.add(equal, "`equal` cannot be combined with `min` or `max`");
    }
    if parameter.question().is_some() {
        for (key, _) in parameter
            .options
            .0
            .iter()
            .filter(|(key, _)| key != "ask" && key != "rename")
        {
            errors.add(
                key,
                format!("`{key}` cannot be combined with `ask`: put it on the form's field"),
            );
        }
    }
}
