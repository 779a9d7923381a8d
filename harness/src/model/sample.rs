//! A deserializer that makes up a simple value of any type.

use serde::de::value::{Error, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};
use std::cell::Cell;

#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    /// The variants to take, each directly inside the one before. Other enums take their first.
    path: &'a [&'static str],
    /// Gets the spellings of the enum at the end of the path. It is `None` off the path.
    next: Option<&'a Cell<&'static [&'static str]>>,
    /// A type that holds itself has no end.
    depth_left: u8,
}

impl<'a> Sample<'a> {
    pub fn along(path: &'a [&'static str], next: &'a Cell<&'static [&'static str]>) -> Self {
        Self { path, next: Some(next), depth_left: 16 }
    }

    fn deeper(self) -> Result<Self, Error> {
        let depth_left = self.depth_left.checked_sub(1).ok_or_else(|| de::Error::custom("too deep"))?;
        Ok(Self { depth_left, ..self })
    }

    fn inner(self) -> Result<Self, Error> {
        Self { path: &[], next: None, ..self }.deeper()
    }
}

impl IntoDeserializer<'_> for Sample<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! samples {
    ($($method:ident($($argument:pat => $type:ty),*) |$this:ident, $visitor:ident| $value:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* $visitor: V) -> Result<V::Value, Error> {
            let $this = self;
            $value
        }
    )*};
}

impl<'de> Deserializer<'de> for Sample<'_> {
    type Error = Error;

    samples! {
        deserialize_any() |_this, visitor| visitor.visit_u64(1);
        deserialize_bool() |_this, visitor| visitor.visit_bool(false);
        deserialize_char() |_this, visitor| visitor.visit_char('a');
        deserialize_str() |_this, visitor| visitor.visit_str("");
        deserialize_string() |_this, visitor| visitor.visit_str("");
        deserialize_option() |_this, visitor| visitor.visit_none();
        deserialize_unit() |_this, visitor| visitor.visit_unit();
        deserialize_unit_struct(_ => &str) |_this, visitor| visitor.visit_unit();
        deserialize_newtype_struct(_ => &str) |this, visitor| visitor.visit_newtype_struct(this.deeper()?);
        deserialize_seq() |this, visitor| this.deserialize_tuple(0, visitor);
        deserialize_map() |_this, visitor| visitor.visit_map(de::value::MapDeserializer::new(std::iter::empty::<(Self, Self)>()));
        deserialize_tuple(length => usize) |this, visitor| visitor.visit_seq(SeqDeserializer::new(std::iter::repeat_n(this.inner()?, length)));
        deserialize_tuple_struct(_ => &str, length => usize) |this, visitor| this.deserialize_tuple(length, visitor);
        deserialize_struct(_ => &str, fields => &[&str]) |this, visitor| this.deserialize_tuple(fields.len(), visitor);
        deserialize_enum(_ => &str, spellings => &'static [&'static str]) |this, visitor| match (this.path, this.next) {
            ([], Some(next)) => {
                next.set(spellings);
                visitor.visit_enum(this.inner()?)
            }
            _ => visitor.visit_enum(this),
        };
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 bytes byte_buf identifier ignored_any
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de> de::EnumAccess<'de> for Sample<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        let variant = match self.path.first() {
            Some(name) => seed.deserialize((*name).into_deserializer()),
            None => seed.deserialize(0u32.into_deserializer()),
        };
        variant.and_then(|variant| {
            Ok((variant, Self { path: self.path.get(1..).unwrap_or_default(), ..self }.deeper()?))
        })
    }
}

impl<'de> de::VariantAccess<'de> for Sample<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    samples! {
        tuple_variant(length => usize) |this, visitor| this.deserialize_tuple(length, visitor);
        struct_variant(fields => &[&str]) |this, visitor| this.deserialize_tuple(fields.len(), visitor);
    }
}
