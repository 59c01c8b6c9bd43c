/**
 * Random histories, in which several clients work in one catalog at once and the promises are
 * checked after each request that changes something. {@code docs/internals.md} explains them.
 */
package dev.lakerail.histories;
