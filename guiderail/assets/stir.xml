<!-- A Panda holds the tool of stick.xml in a cup that is fixed to a bench. -->
<mujoco model="stir">
  <include file="handling.xml"/>

  <worldbody>
    <camera name="video" pos="0.805 -0.36 0.4" xyaxes="0.83 0.558 0 -0.22 0.327 0.919" fovy="27"/>
    <camera name="observation" pos="0.66 -0.2 0.36" xyaxes="0.781 0.625 0 -0.355 0.444 0.822"
            fovy="28"/>

    <body name="bench" pos="0.5 0 0.12">
      <site name="bench" group="4"/>
      <geom name="bench" class="visual" pos="0 0 -0.01" size="0.2 0.01" material="slate"/>
      <geom class="visual" pos="0 0 -0.07" size="0.05 0.05" material="seam"/>
      <body name="cup" pos="0 0 0.004">
        <site name="cup" group="4"/>
        <geom name="cup" class="glass" fromto="0 0 0.064 0 0 -0.004" size="0.039" user="0.004 0.004"/>
        <replicate count="24" euler="0 0 0.2618">
          <geom type="box" pos="0.0446 0 0.032" size="0.01 0.006 0.032" contype="0"
                conaffinity="2" group="3"/>
        </replicate>
      </body>
    </body>
  </worldbody>
</mujoco>
