<?xml version="1.0"?>
<!DOCTYPE import-control PUBLIC "-//Checkstyle//DTD ImportControl Configuration 1.4//EN" "https://checkstyle.org/dtds/import_control_1_4.dtd">
<!--
  Which of Lakerail's packages each one may import. A package may import only itself and packages
  that stand above it in this file, so there is no cycle. docs/internals.md has their jobs.
-->
<import-control pkg="dev.lakerail" strategyOnMismatch="disallowed">
  <!-- Users catch this class by its released name. It imports nothing of ours. -->
  <allow class="dev.lakerail.connect.LakerailException"/>
  <allow pkg="dev.lakerail.common"/>
  <allow pkg="dev.lakerail.config"/>
  <disallow pkg="dev.lakerail"/>
  <disallow pkg="org.apache.spark"/>
  <disallow pkg="org.apache.iceberg.spark"/>
  <allow pkg=".*" regex="true"/>

  <subpackage name="common">
    <disallow pkg="dev.lakerail.config"/>
  </subpackage>
  <subpackage name="config"/>
  <subpackage name="auth"/>
  <subpackage name="service"/>
  <subpackage name="names">
    <allow pkg="dev.lakerail.service"/>
  </subpackage>
  <subpackage name="rest">
    <allow pkg="dev\.lakerail\.(auth|service|rest)" regex="true"/>
  </subpackage>
  <subpackage name="storage">
    <allow pkg="dev\.lakerail\.(auth|rest)" regex="true"/>
  </subpackage>
  <subpackage name="connect">
    <allow pkg="dev\.lakerail\.(auth|service|rest)" regex="true"/>
    <file name="LakerailException">
      <disallow pkg="dev.lakerail"/>
    </file>
  </subpackage>
  <subpackage name="check">
    <allow pkg="dev\.lakerail\.(auth|service|rest|storage|connect)" regex="true"/>
  </subpackage>

  <subpackage name="guard">
    <allow pkg="dev.lakerail.guard" local-only="true"/>
    <allow pkg="dev\.lakerail\.(service|names|guard\.(context|files))" regex="true"/>
    <subpackage name="context">
      <disallow pkg="dev.lakerail.guard.files"/>
    </subpackage>
    <subpackage name="files">
      <allow pkg="dev.lakerail.storage"/>
    </subpackage>
    <subpackage name="rules">
      <allow pkg="dev.lakerail.guard.rules"/>
      <disallow pkg="dev.lakerail.service"/>
      <disallow pkg="dev.lakerail.guard.context"/>
    </subpackage>
    <subpackage name="trash"/>
    <subpackage name="references">
      <allow pkg="dev\.lakerail\.guard\.(rules|trash|references)" regex="true"/>
    </subpackage>
    <subpackage name="purge">
      <allow pkg="dev\.lakerail\.(storage|guard\.(rules|trash|references))" regex="true"/>
    </subpackage>
    <subpackage name="maintenance">
      <allow pkg="dev\.lakerail\.(storage|guard\.(rules|trash|references|purge))" regex="true"/>
    </subpackage>
    <subpackage name="streams">
      <allow pkg="dev\.lakerail\.guard\.(rules|trash|references|maintenance)" regex="true"/>
    </subpackage>
    <subpackage name="history">
      <allow pkg="dev\.lakerail\.(storage|guard\.(rules|trash|references|history))" regex="true"/>
    </subpackage>
    <subpackage name="recovery">
      <allow pkg="dev\.lakerail\.(storage|guard\.(trash|references|history|recovery))" regex="true"/>
    </subpackage>
    <subpackage name="audit">
      <allow pkg="dev\.lakerail\.guard\.(rules|trash|references)" regex="true"/>
    </subpackage>
  </subpackage>

  <subpackage name="spark">
    <disallow pkg="dev.lakerail.spark.sql"/>
    <allow pkg=".*" regex="true"/>
    <file name="LakerailExtensions">
      <allow pkg="dev.lakerail.spark.sql"/>
    </file>
    <subpackage name="sql">
      <allow pkg=".*" regex="true"/>
    </subpackage>
  </subpackage>
</import-control>
