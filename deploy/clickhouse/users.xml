<!-- Copy this file to /etc/clickhouse-server/users.d/.
     Set every password variable, because an empty one creates a user without a password. -->
<clickhouse>
  <profiles>
    <runlight_grafana>
      <readonly>1</readonly>
      <max_execution_time>60</max_execution_time>
      <max_memory_usage>2147483648</max_memory_usage>
      <max_result_rows>1000000</max_result_rows>
      <constraints>
        <!-- Grafana's plugin sends its own timeout with every query. The minimum rules out 0, which means no limit. -->
        <max_execution_time>
          <min>1</min>
          <max>300</max>
          <changeable_in_readonly/>
        </max_execution_time>
      </constraints>
    </runlight_grafana>
  </profiles>

  <users>
    <!-- The default user is removed because it has every privilege and no password. -->
    <default remove="remove"/>

    <runlight_writer>
      <password from_env="CLICKHOUSE_WRITER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <grants>
        <query>GRANT ALL ON runlight.*</query>
        <!-- These are the databases of projects, such as runlight_payments, and those in which a restore works. -->
        <query>GRANT ALL ON runlight_*.*</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree</query>
        <!-- The collector reads this table to warn before a disk is full. -->
        <query>GRANT SELECT ON system.disks</query>
        <!-- BACKUP and RESTORE need this grant. It covers only the server's backups and user_files folders. -->
        <query>GRANT FILE ON *.*</query>
        <!-- A backup lists its projects in a temporary table. -->
        <query>GRANT CREATE TEMPORARY TABLE ON *.*, TABLE ENGINE ON Memory</query>
      </grants>
    </runlight_writer>

    <!-- This user runs the SQL that people send to the collector. The collector sets limits on each query. -->
    <runlight_reader>
      <password from_env="CLICKHOUSE_READER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <grants><query>GRANT SELECT ON runlight.*</query></grants>
    </runlight_reader>

    <runlight_grafana>
      <password from_env="CLICKHOUSE_GRAFANA_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>runlight_grafana</profile>
      <grants><query>GRANT SELECT ON runlight.*</query></grants>
    </runlight_grafana>
  </users>
</clickhouse>
