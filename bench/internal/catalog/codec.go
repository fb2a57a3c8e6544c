package catalog

// ProductCodec is the codec that the generator wrote for Products.
var ProductCodec = productsProductCodec
