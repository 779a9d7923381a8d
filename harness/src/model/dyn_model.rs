//! A model with its type erased, so that the engines are compiled once and not for each model.

use super::machine::Typed;
use super::{
    AnyData, Daemon, Draw, Kind, Layout, Machine, Model, Pid, Property, PropertyId, PropertySet, ShownMsg,
    Value, syntax,
};
use std::any::Any;
use std::sync::Arc;

/// A model under some parameters.
#[derive(Clone)]
pub(crate) struct DynModel(Arc<dyn ErasedModel>);

impl DynModel {
    pub fn new(model: impl Model) -> Self {
        Self(Arc::new(model))
    }

    /// The model, for code that knows its type.
    pub fn typed<M: Model>(&self) -> Arc<M> {
        (Arc::clone(&self.0) as Arc<dyn Any + Send + Sync>)
            .downcast()
            .expect("a machine is given its own model")
    }

    /// Those of the `wanted` properties that mean something under these parameters.
    pub fn applying(&self, wanted: PropertySet) -> PropertySet {
        wanted.filter(self.properties(), |id, _| self.applies(id))
    }
}

impl std::ops::Deref for DynModel {
    type Target = dyn ErasedModel;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// The methods of [`Model`] that need no state. Those that would change the parameters give new ones.
pub(crate) trait ErasedModel: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn properties(&self) -> &'static [Property];
    fn processes(&self) -> usize;
    fn daemon(&self) -> Daemon;
    fn neighbours(&self, process: Pid) -> &[Pid];
    fn kinds(&self) -> Vec<(Kind, String)>;
    fn layout(&self) -> Layout;
    fn applies(&self, property: PropertyId) -> bool;
    fn outside_assumptions(&self) -> Option<String>;
    fn role(&self, process: Pid) -> &'static str;
    fn shown(&self, msg: &dyn Any) -> Option<ShownMsg>;
    fn has_outages(&self) -> bool;
    /// Whether a step can make choices.
    fn can_choose(&self) -> bool;
    fn unused_params(&self) -> Vec<&'static str>;
    fn params(&self) -> Value;
    /// The same model with the parameters that `text` gives in RON.
    fn with_params(&self, text: &str) -> Result<DynModel, ron::Error>;
    fn prepared(&self) -> Result<DynModel, String>;
    fn drawn(&self, draw: &mut Draw) -> DynModel;
    fn without(&self, gone: Pid) -> Option<DynModel>;
    fn read_move(&self, text: &str) -> Result<AnyData, ron::Error>;
    fn move_value(&self, item: &AnyData) -> Value;
    fn move_type(&self) -> &'static str;
    fn components(&self, ids: u32) -> Option<Box<dyn Any>>;
    /// A machine that has not started. `this` is `self`.
    fn new_machine(&self, this: &DynModel) -> Box<dyn Machine>;
}

impl DynModel {
    pub fn machine(&self) -> Box<dyn Machine> {
        self.new_machine(self)
    }
}

/// Defines methods that call those of the same name.
macro_rules! forward {
    ($($trait:ident::$method:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $method(&self, $($argument: $type),*) -> $result {
            super::$trait::$method(self, $($argument),*)
        }
    )*};
}

impl<M: Model> ErasedModel for M {
    forward! {
        Algorithm::processes() -> usize;
        Algorithm::applies(property: PropertyId) -> bool;
        Algorithm::outside_assumptions() -> Option<String>;
        Algorithm::role(process: Pid) -> &'static str;
        Model::shown(msg: &dyn Any) -> Option<ShownMsg>;
        Model::has_outages() -> bool;
        Model::unused_params() -> Vec<&'static str>;
        Model::daemon() -> Daemon;
        Model::neighbours(process: Pid) -> &[Pid];
        Model::kinds() -> Vec<(Kind, String)>;
        Model::layout() -> Layout;
        Model::components(ids: u32) -> Option<Box<dyn Any>>;
    }

    fn name(&self) -> &'static str {
        M::NAME
    }

    fn properties(&self) -> &'static [Property] {
        M::PROPERTIES
    }

    fn can_choose(&self) -> bool {
        M::HAS_COMPONENTS
    }

    fn params(&self) -> Value {
        Value::of(self)
    }

    fn with_params(&self, text: &str) -> Result<DynModel, ron::Error> {
        syntax::read::<M>(text).map(DynModel::new)
    }

    fn prepared(&self) -> Result<DynModel, String> {
        let mut model = self.clone();
        model.prepare().map(|()| DynModel::new(model))
    }

    fn drawn(&self, draw: &mut Draw) -> DynModel {
        let mut model = self.clone();
        model.draw(draw);
        DynModel::new(model)
    }

    fn without(&self, gone: Pid) -> Option<DynModel> {
        super::Algorithm::without(self, gone).map(DynModel::new)
    }

    fn read_move(&self, text: &str) -> Result<AnyData, ron::Error> {
        syntax::read::<M::Move>(text).map(AnyData::new)
    }

    fn move_value(&self, item: &AnyData) -> Value {
        Value::of(item.get::<M::Move>())
    }

    fn move_type(&self) -> &'static str {
        std::any::type_name::<M::Move>()
    }

    fn new_machine(&self, this: &DynModel) -> Box<dyn Machine> {
        Box::new(Typed::<M>::new(this.typed()))
    }
}
