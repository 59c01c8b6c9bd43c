/** Holds what one statement works with. */
package dev.lakerail.guard.context;
