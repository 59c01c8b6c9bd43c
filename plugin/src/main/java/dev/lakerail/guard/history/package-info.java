/** The states that a table has been in, and the commit that makes one of them current again. */
package dev.lakerail.guard.history;
